"""What a model archive holds, and how an earlier release's is converted. Free of torch."""
