"""What any program needs: arrays, files, threads, memory and worker processes."""
