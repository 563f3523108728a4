//! Labelled boxes and arrows, laid out in the worker and drawn by the page.

use crate::components::part_class;
use crate::views::graph::drawing::arrow;
use dilp_engine::picture::{Arrow, Link, Point, Rect, Size, lay_out, shorten};
use serde::{Deserialize, Serialize};
use yew::prelude::*;

const LONGEST_TEXT: usize = 30;
const BOX_HEIGHT: f32 = 42.0;

/// How a box or an arrow stands out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Look {
    #[default]
    Plain,
    /// In software.
    Faded,
    /// Removed by the step that is shown.
    Victim,
    Pruned,
    /// From one iteration to the next.
    Carried,
    Critical,
    /// Not filled.
    Outlined,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub title: String,
    pub detail: String,
    pub tip: String,
    /// None for grey.
    pub colour: Option<usize>,
    pub look: Look,
    /// Of the user's file.
    pub lines: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tie {
    pub ends: [usize; 2],
    pub label: String,
    pub look: Look,
    /// The edge of the loop that a click prunes or restores.
    pub edge: Option<usize>,
}

/// A canvas picks the cards by index, and the ties after them.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diagram {
    pub size: Size,
    pub cards: Vec<(Card, Rect)>,
    pub ties: Vec<(Tie, Arrow, Point)>,
}

impl Look {
    fn class(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Card {
    fn size(&self) -> Size {
        let width = |text: &str, each: f32| text.chars().count().min(LONGEST_TEXT) as f32 * each;
        Size::new(
            18.0 + width(&self.title, 9.1).max(width(&self.detail, 6.7)),
            BOX_HEIGHT,
        )
    }
}

impl Diagram {
    pub fn new(cards: Vec<Card>, ties: Vec<Tie>) -> Diagram {
        let sizes: Vec<_> = cards.iter().map(Card::size).collect();
        let links: Vec<_> = ties
            .iter()
            .map(
                |&Tie {
                     ends: [from, to], ..
                 }| Link { from, to },
            )
            .collect();
        let layout = lay_out(&sizes, &links);
        let drawn = |(tie, points): (Tie, &Vec<Point>)| {
            // A link starts with a stub; its first curve is where it parts from its siblings.
            let [start, next] = [1, 2].map(|index| points.get(index).copied().unwrap_or_default());
            let label = Point::new(start.x.midpoint(next.x), start.y.midpoint(next.y));
            (tie, Arrow::curve(points), label)
        };
        Diagram {
            size: layout.size,
            ties: ties.into_iter().zip(&layout.links).map(drawn).collect(),
            cards: cards.into_iter().zip(layout.boxes).collect(),
        }
    }

    pub fn draw(&self, selected: Option<u32>) -> Html {
        let card = |(index, (card, rect)): (usize, &(Card, Rect))| {
            let lit = selected
                .is_some_and(|line| card.lines.contains(&line))
                .then_some("lit");
            let colour = card.colour.map_or("grey".into(), part_class);
            let [width, height, middle] =
                [rect.size.width, rect.size.height, rect.size.width / 2.0].map(|it| it.to_string());
            html! {
                <g class={classes!("node", colour, card.look.class(), lit)} data-pick={index.to_string()}
                    data-tip={card.tip.clone()} transform={translate(rect.corner)}>
                    if lit.is_some() || matches!(card.look, Look::Critical) {
                        <rect class="halo" width={width.clone()} height={height.clone()} rx="6" />
                    }
                    <rect class="body" {width} {height} rx="6" />
                    <text class="title" x={middle.clone()} y="19">{ shorten(&card.title, LONGEST_TEXT) }</text>
                    <text class="detail" x={middle} y="34">{ shorten(&card.detail, LONGEST_TEXT) }</text>
                </g>
            }
        };
        let label = |(index, (tie, _, place)): (usize, &(Tie, Arrow, Point))| {
            let pick = tie.edge.map(|_| (self.cards.len() + index).to_string());
            let width = 8.0 + 6.7 * tie.label.len() as f32;
            html! {
                if !tie.label.is_empty() {
                    <g class={classes!("tag", tie.look.class())} data-pick={pick} transform={translate(*place)}>
                        <rect x={(-width / 2.0).to_string()} y="-8" width={width.to_string()} height="16" rx="8" />
                        <text y="4">{ &tie.label }</text>
                    </g>
                }
            }
        };
        html! {
            <>
                { for self.ties.iter().map(|(tie, shape, _)| arrow(tie.look.class(), shape.clone())) }
                { for self.cards.iter().enumerate().map(card) }
                { for self.ties.iter().enumerate().map(label) }
            </>
        }
    }
}

fn translate(Point { x, y }: Point) -> String {
    format!("translate({x:.0} {y:.0})")
}
