"""How a project is worked: corrections, recipes and known failures."""
