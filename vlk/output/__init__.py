"""From a step's output to the failure that it shows. Pure."""
