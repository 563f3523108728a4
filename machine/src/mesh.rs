//! The grid of tiles, and the two units that each tile holds.

use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// A tile's number: row by row from the north-west corner.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct TileId(pub u8);

impl TileId {
    pub fn new(index: usize) -> TileId {
        TileId(index as u8)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl fmt::Display for TileId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Something with a program counter of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Processor(TileId),
    Switch(TileId),
}

impl Unit {
    #[inline]
    pub fn tile(self) -> TileId {
        let (Unit::Processor(tile) | Unit::Switch(tile)) = self;
        tile
    }

    /// A dense number: each tile's processor, then its switch, as [`Mesh::units`] lists them.
    #[inline]
    pub fn index(self) -> usize {
        2 * self.tile().index() + usize::from(matches!(self, Unit::Switch(_)))
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Unit::Processor(tile) => write!(f, "processor {tile}"),
            Unit::Switch(tile) => write!(f, "switch {tile}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Direction {
    North,
    East,
    South,
    West,
}

impl Direction {
    pub const ALL: [Direction; 4] = [Self::North, Self::East, Self::South, Self::West];

    #[inline]
    pub fn index(self) -> usize {
        self as usize
    }

    pub fn opposite(self) -> Direction {
        Self::ALL[(self.index() + 2) % 4]
    }

    /// The letter in a port's name, such as the `E` of `$cEo`.
    pub fn letter(self) -> char {
        ['N', 'E', 'S', 'W'][self.index()]
    }
}

/// The size of the grid: 1 to [`Mesh::MAX_SIDE`] tiles each way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Mesh {
    rows: u8,
    cols: u8,
}

impl Mesh {
    pub const MAX_SIDE: usize = 8;
    pub const SINGLE: Mesh = Mesh { rows: 1, cols: 1 };

    /// None when a side is out of range.
    pub fn new(rows: usize, cols: usize) -> Option<Mesh> {
        let sides = 1..=Self::MAX_SIDE;
        (sides.contains(&rows) && sides.contains(&cols)).then_some(Mesh {
            rows: rows as u8,
            cols: cols as u8,
        })
    }

    pub fn rows(self) -> usize {
        self.rows.into()
    }

    pub fn cols(self) -> usize {
        self.cols.into()
    }

    pub fn tile_count(self) -> usize {
        self.rows() * self.cols()
    }

    pub fn tiles(self) -> impl DoubleEndedIterator<Item = TileId> + ExactSizeIterator + Clone {
        (0..self.rows * self.cols).map(TileId)
    }

    pub fn units(self) -> impl Iterator<Item = Unit> + Clone {
        self.tiles()
            .flat_map(|tile| [Unit::Processor(tile), Unit::Switch(tile)])
    }

    pub fn tile(self, row: usize, col: usize) -> TileId {
        TileId::new(row * self.cols() + col)
    }

    pub fn row(self, tile: TileId) -> usize {
        tile.index() / self.cols()
    }

    pub fn col(self, tile: TileId) -> usize {
        tile.index() % self.cols()
    }

    /// The number of links on a shortest path.
    pub fn hops(self, from: TileId, to: TileId) -> u32 {
        (self.row(from).abs_diff(self.row(to)) + self.col(from).abs_diff(self.col(to))) as u32
    }

    pub fn neighbour(self, tile: TileId, direction: Direction) -> Option<TileId> {
        let (row, col) = (self.row(tile), self.col(tile));
        let (row, col) = match direction {
            Direction::North => (row.checked_sub(1)?, col),
            Direction::East => (row, col + 1),
            Direction::South => (row + 1, col),
            Direction::West => (row, col.checked_sub(1)?),
        };
        (row < self.rows() && col < self.cols()).then(|| self.tile(row, col))
    }

    pub fn neighbours(self, tile: TileId) -> impl Iterator<Item = (Direction, TileId)> {
        Direction::ALL
            .into_iter()
            .filter_map(move |direction| Some((direction, self.neighbour(tile, direction)?)))
    }
}

impl Default for Mesh {
    fn default() -> Mesh {
        Mesh { rows: 4, cols: 4 }
    }
}

impl fmt::Display for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{}x{}", self.rows, self.cols))
    }
}

impl FromStr for Mesh {
    type Err = String;

    fn from_str(text: &str) -> Result<Mesh, String> {
        text.split_once(['x', 'X'])
            .and_then(|(rows, cols)| Mesh::new(rows.parse().ok()?, cols.parse().ok()?))
            .ok_or_else(|| {
                format!(
                    "a mesh is ROWSxCOLUMNS, from 1x1 to {0}x{0}",
                    Self::MAX_SIDE
                )
            })
    }
}

impl TryFrom<String> for Mesh {
    type Error = String;

    fn try_from(text: String) -> Result<Mesh, String> {
        text.parse()
    }
}

impl From<Mesh> for String {
    fn from(mesh: Mesh) -> String {
        mesh.to_string()
    }
}
