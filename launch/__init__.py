"""Built-in sites, one TOML file each."""
