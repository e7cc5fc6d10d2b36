"""What a job's definition means, and how jobs are changed. The API and the leader both use it."""
