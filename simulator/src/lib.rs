//! A cycle-accurate simulator of a mesh of tiles.
