"""Many submissions at once: a platform's download in, its gradebook out."""
