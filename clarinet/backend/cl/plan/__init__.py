"""From a graph to launches: lower it, choose what is kept in memory, fuse, schedule, and place in memory."""

from clarinet.backend.cl.plan.planner import Plan, plan
