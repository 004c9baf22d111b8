"""Everything that takes time is a `Job`, and `executor.execute` is the one loop that runs jobs.

A job is a thread of the core (`_native.Job`), a child process (`process.ProcessJob`) or a task on
a cluster (`_study.cluster.DaskJob`).
"""
