"""Device profiles, one TOML file for each tracker, wand or arm model."""
