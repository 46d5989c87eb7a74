"""The whole pipeline on an embedded broker, with a generated feed."""
