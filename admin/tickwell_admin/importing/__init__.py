"""What the importers share. Each reads its source into a `Plan`, which `transfer` carries out."""
