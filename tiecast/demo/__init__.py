"""The live service on embedded servers, fed by a generated organisation."""
