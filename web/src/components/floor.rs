//! The mesh as a floor plan: where each tile stands, the wires between them, and a tile's frame.

use super::part_class;
use dilp_engine::picture::{Point, Rect, Size};
use dilp_machine::{Direction, Mesh, TileId};
use yew::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Floor {
    pub mesh: Mesh,
    pub tile: Size,
    pub gap: Size,
    /// Where the wires meet, from a tile's corner.
    pub switch: Point,
}

impl Floor {
    pub fn size(self) -> Size {
        let last = self.rect(TileId::new(self.mesh.tile_count() - 1));
        Size::new(last.right(), last.bottom())
    }

    pub fn rect(self, tile: TileId) -> Rect {
        let corner = Point::new(
            self.mesh.col(tile) as f32 * (self.tile.width + self.gap.width),
            self.mesh.row(tile) as f32 * (self.tile.height + self.gap.height),
        );
        Rect {
            corner,
            size: self.tile,
        }
    }

    pub fn switch(self, tile: TileId) -> Point {
        self.rect(tile).corner + self.switch
    }

    /// A band of the given width from each switch to its neighbours.
    pub fn wires(self, width: f32) -> Html {
        let ends = |tile| {
            [Direction::East, Direction::South].map(|side| {
                Some([tile, self.mesh.neighbour(tile, side)?].map(|end| self.switch(end)))
            })
        };
        let wires = self.mesh.tiles().flat_map(ends).flatten();
        let path: String = wires
            .map(|[from, to]| format!("M{} {}L{} {}", from.x, from.y, to.x, to.y))
            .collect();
        html! { <path class="wires" d={path} stroke-width={width.to_string()} /> }
    }
}

#[derive(PartialEq, Properties)]
pub struct TileBoxProps {
    pub floor: Floor,
    pub tile: TileId,
    /// Gives the colour.
    pub partition: usize,
    /// Nothing runs here, and it is drawn without colour.
    #[prop_or_default]
    pub idle: bool,
    #[prop_or_default]
    pub selected: bool,
    /// In a canvas, it can be dragged onto another.
    #[prop_or_default]
    pub draggable: bool,
    /// Drawn from the tile's corner.
    pub children: Html,
}

/// A canvas picks it by its tile's number. Keyed by partition, it glides when the placement
/// changes.
#[component]
pub fn TileBox(props: &TileBoxProps) -> Html {
    let Rect { corner, size } = props.floor.rect(props.tile);
    let number = props.tile.to_string();
    let class = classes!(
        "tile",
        part_class(props.partition),
        props.idle.then_some("idle"),
        props.selected.then_some("selected")
    );
    html! {
        <g {class} style={format!("transform:translate({}px,{}px)", corner.x, corner.y)}
            data-pick={number.clone()} data-drop={number}
            data-drag={props.draggable.then_some("")}>
            <rect class="tile-frame" rx="10"
                width={size.width.to_string()} height={size.height.to_string()} />
            { props.children.clone() }
        </g>
    }
}
