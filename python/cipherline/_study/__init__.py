"""Studies: workloads x schemes x varied settings x seeds, run side by side and kept in a store.

`file` reads a study, `plan` validates it and names its runs, `store` keeps their results,
`dispatch` orders them, `site` finds workers, and `order` is one run on a worker.
`runner.run_studies` ties these together. This file imports nothing, since every run's process
loads it.
"""
