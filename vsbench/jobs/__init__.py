"""Plans, runs and stores jobs. A job trains one method on one fold with one seed."""
