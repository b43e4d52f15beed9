"""From stored jobs to ranked rows. This package only reads results, and never launches a job."""
