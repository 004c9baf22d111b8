site_name: Cipherline
site_description: The open workbench for secure memory
site_dir: target/site
exclude_docs: |
  /*.py
  __pycache__
hooks: [docs/site_hooks.py]

# The site opens from a folder, and fetches nothing.
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            show_source: false
            filters: ['!^_', '^__(init|version)__$', '!^list$']
            show_root_toc_entry: false
            show_signature_annotations: false
            separate_signature: true
            show_if_no_docstring: true
markdown_extensions:
  - toc:
      toc_depth: 3
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Start:
      - Installing: installing.md
      - Concepts: concepts.md
      - First steps: first-steps.md
      - Glossary: glossary.md
  - Tasks:
      - Running a study: studies.md
      - Choosing a design: choose.md
      - Adding an idea: tutorial.md
      - Tracing a program: tracing.md
      - Explaining a miss: explain.md
      - Making a report: reports.md
      - Notebooks and papers: notebooks.md
      - Checking results: artefacts.md
      - Using real bytes: secure-memory.md
      - Injecting faults: faults.md
      - Verifying hardware: vectors.md
      - Embedding the engine: embedding.md
      - Using gem5: gem5.md
      - Using ChampSim: champsim.md
      - Contributing: contributing.md
  - Reference:
      - Commands: commands.md
      - Python and Rust: api.md
      - Settings: settings.md
      - Results: results.md
      - Outputs: outputs.md
      - Schemes:
          - Overview: schemes.md
          - schemes/baselines.md
          - schemes/products.md
          - schemes/suh.md
          - schemes/prediction.md
          - schemes/pcpt.md
          - schemes/rmcc.md
          - schemes/counter-light.md
          - schemes/freshness.md
      - Parts: parts.md
      - Workloads: workloads.md
      - Trace formats: traces.md
      - The native format: native-format.md
      - Stored layouts: layouts.md
      - Changelog: CHANGELOG.md
  - Background:
      - Threat model: threat-model.md
      - Steady state: long-runs.md
      - Processor: processor.md
      - DRAM: dram.md
      - Server: server.md
      - All schemes compared: comparison.md
      - What freshness costs: freshness.md
      - Validation: validation.md
      - Performance: performance.md
      - Architecture: architecture.md
      - Bibliography: bibliography.md
