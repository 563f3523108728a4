//! A switch's ports and instructions.

use crate::{Direction, LabelId, Mesh, TileId};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// One end of a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Port {
    /// `$csto` as a source, `$csti` as a destination.
    Processor,
    /// Such as `$cEi` as a source, and `$cEo` as a destination.
    Link(Direction),
    /// `$sw0` to `$sw3`.
    Register(u8),
}

impl Port {
    pub const REGISTERS: u8 = 4;
    /// Where a switch's `jal` leaves its return address.
    pub const LINK_REGISTER: u8 = 3;

    pub fn all() -> impl Iterator<Item = Port> {
        let links = Direction::ALL.map(Port::Link);
        [Port::Processor]
            .into_iter()
            .chain(links)
            .chain((0..Self::REGISTERS).map(Port::Register))
    }

    pub fn source_name(self) -> String {
        self.name("$csto", 'i')
    }

    pub fn destination_name(self) -> String {
        self.name("$csti", 'o')
    }

    fn name(self, processor: &str, suffix: char) -> String {
        match self {
            Port::Processor => processor.into(),
            Port::Link(direction) => format!("$c{}{suffix}", direction.letter()),
            Port::Register(number) => format!("$sw{number}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Route {
    pub from: Port,
    pub to: Port,
}

/// What a switch does beside routing. A port that is tested gives up one word, routed or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SwitchOp {
    #[default]
    Nop,
    J(LabelId),
    Jal(LabelId),
    Jr(Port),
    Beqz(Port, LabelId),
    Bnez(Port, LabelId),
    /// Branches unless the numbered register is zero, and decrements it either way.
    Bnezd(u8, LabelId),
    Halt,
}

impl SwitchOp {
    pub fn mnemonic(self) -> &'static str {
        match self {
            Self::Nop => "nop",
            Self::J(_) => "j",
            Self::Jal(_) => "jal",
            Self::Jr(_) => "jr",
            Self::Beqz(..) => "beqz",
            Self::Bnez(..) => "bnez",
            Self::Bnezd(..) => "bnezd",
            Self::Halt => "halt",
        }
    }

    pub fn source(self) -> Option<Port> {
        match self {
            Self::Jr(port) | Self::Beqz(port, _) | Self::Bnez(port, _) => Some(port),
            Self::Bnezd(register, _) => Some(Port::Register(register)),
            _ => None,
        }
    }

    pub fn destination(self) -> Option<Port> {
        match self {
            Self::Jal(_) => Some(Port::Register(Port::LINK_REGISTER)),
            Self::Bnezd(register, _) => Some(Port::Register(register)),
            _ => None,
        }
    }

    pub fn target(self) -> Option<LabelId> {
        match self {
            Self::J(label) | Self::Jal(label) => Some(label),
            Self::Beqz(_, label) | Self::Bnez(_, label) | Self::Bnezd(_, label) => Some(label),
            _ => None,
        }
    }
}

/// One operation and any number of routes, which fire together or not at all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SwitchInstr {
    pub op: SwitchOp,
    pub routes: SmallVec<[Route; 4]>,
}

impl SwitchInstr {
    pub fn new(op: SwitchOp, routes: impl IntoIterator<Item = Route>) -> SwitchInstr {
        SwitchInstr {
            op,
            routes: routes.into_iter().collect(),
        }
    }

    pub fn route(from: Port, to: Port) -> SwitchInstr {
        SwitchInstr::new(SwitchOp::Nop, [Route { from, to }])
    }

    /// The ports that are read, each as often as it is named.
    pub fn sources(&self) -> impl Iterator<Item = Port> + '_ {
        self.routes
            .iter()
            .map(|route| route.from)
            .chain(self.op.source())
    }

    pub fn destinations(&self) -> impl Iterator<Item = Port> + '_ {
        self.routes
            .iter()
            .map(|route| route.to)
            .chain(self.op.destination())
    }

    /// Checks that the switch of `tile` can run this.
    pub fn validate(&self, mesh: Mesh, tile: TileId) -> Result<(), String> {
        for port in self.sources().chain(self.destinations()) {
            match port {
                Port::Link(direction) if mesh.neighbour(tile, direction).is_none() => {
                    let side = format!("{direction:?}").to_lowercase();
                    return Err(format!(
                        "tile {tile} of a {mesh} mesh has no neighbour to the {side}"
                    ));
                }
                Port::Register(Port::REGISTERS..) => {
                    return Err("a switch's registers are `$sw0` to `$sw3`".into());
                }
                _ => {}
            }
        }
        for (position, port) in self.destinations().enumerate() {
            if self
                .destinations()
                .take(position)
                .any(|earlier| earlier == port)
            {
                let name = port.destination_name();
                return Err(format!(
                    "`{name}` is written twice; a destination has one source"
                ));
            }
        }
        Ok(())
    }
}
