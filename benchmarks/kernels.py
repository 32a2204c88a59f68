"""Profile one workload's training step: each launch with its time, its rate and its layers.

python benchmarks/kernels.py resnet20 [--source 12]
"""

import argparse

from suites import WORKLOADS

import clarinet


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--source", type=int, help="print the OpenCL C of this launch, counted from 0")
    args = parser.parse_args()
    work = WORKLOADS[args.workload]
    clarinet.mixed_precision.set_global_policy(work.policy)
    model, (x, y) = work.build(clarinet), work.data(args.steps)
    model.fit(x, y, batch_size=work.batch, verbose=0)
    with clarinet.Profile() as profile:
        model.fit(x, y, batch_size=work.batch, verbose=0)
    print(profile if args.source is None else profile.kernels[args.source].source)


if __name__ == "__main__":
    main()
