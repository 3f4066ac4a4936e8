"""Front end, encoders and heads; their configs; the model folder."""
