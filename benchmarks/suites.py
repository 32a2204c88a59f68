"""Every workload by name."""

import unseen
import workloads

WORKLOADS = workloads.WORKLOADS | unseen.WORKLOADS
