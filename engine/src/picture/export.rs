//! A block's graph as a file of its own: SVG that needs no style sheet, or DOT for Graphviz.

use super::geometry::{Point, Size};
use super::graph::{BADGE_WIDTH, EdgeShape, Folding, GraphPicture, NodeShape};
use dilp_compiler::records::{BlockRecord, EdgeKind};
use html_escape::encode_text;
use std::fmt::Write;

/// Okabe and Ito's colours and then Tol's, lightened to lie behind black text.
const FILLS: [&str; 16] = [
    "#a6cee4", "#f6dda6", "#a6ddce", "#edd0e0", "#d4ecfa", "#f0c7a6", "#f5f0a8", "#d2c4ea",
    "#bee1db", "#e1bedb", "#dbdbb8", "#edc9cf", "#c9cff3", "#e0cfb0", "#c9e0b0", "#d2d7dc",
];
const CUT: &str = "#c2185b";
const PLAIN: &str = "#556070";
const CRITICAL: &str = "#ffe066";
const MARGIN: f32 = 16.0;

fn fill(node: &NodeShape) -> &'static str {
    FILLS[node.members[0].partition.0 as usize % FILLS.len()]
}

fn colour(edge: &EdgeShape) -> &'static str {
    if edge.cut { CUT } else { PLAIN }
}

pub fn svg(block: &BlockRecord) -> String {
    let picture = GraphPicture::of_block(block, Folding::Unfolded);
    let (width, height) = (
        picture.size.width.ceil() + 2.0 * MARGIN,
        picture.size.height + 2.0 * MARGIN,
    );
    let mut text = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' viewBox='0 0 \
         {width} {height}' font-family='monospace' text-anchor='middle'>\n\
         <title>{} {}</title>\n<rect width='100%' height='100%' fill='white'/>\n<g \
         transform='translate({MARGIN} {MARGIN})'>\n\
         <path d='{}' fill='none' stroke='{CRITICAL}' stroke-width='9'/>\n",
        encode_text(&block.function),
        encode_text(&block.label),
        picture.arrows(|edge| edge.critical).shaft,
    );
    for edge in &picture.edges {
        let dashes = match edge.kind {
            EdgeKind::Operand => "none",
            EdgeKind::Carried => "7 4",
            EdgeKind::Order => "2 4",
        };
        let (colour, weight) = (colour(edge), if edge.cut { 2.5 } else { 1.2 });
        let _ = writeln!(
            text,
            "<g stroke='{colour}' stroke-width='{weight}'><path d='{}' fill='none' \
             stroke-dasharray='{dashes}'/><path d='{}' fill='{colour}'/></g>",
            edge.arrow.shaft, edge.arrow.head,
        );
    }
    for node in &picture.nodes {
        let (Point { x, y }, Size { width, height }) = (node.rect.corner, node.rect.size);
        let middle = (width + BADGE_WIDTH) / 2.0;
        let _ = writeln!(
            text,
            "<g transform='translate({x:.0} {y:.0})'><rect width='{width}' height='{height}' \
             rx='6' fill='{}' stroke='{PLAIN}' stroke-width='{}'/>\
             <path d='M{BADGE_WIDTH} 0v{height}' stroke='{PLAIN}'/><text x='{}' y='21' \
             font-size='13'>{}</text>\
             <text x='{middle}' y='16' font-size='15' font-weight='bold'>{}</text><text \
             x='{middle}' y='28' font-size='11'>{}</text></g>",
            fill(node),
            if node.critical { 2.5 } else { 1.0 },
            BADGE_WIDTH / 2.0,
            node.members[0].partition.0,
            encode_text(&node.label.title),
            encode_text(&node.label.detail),
        );
    }
    text + "</g>\n</svg>\n"
}

pub fn dot(block: &BlockRecord) -> String {
    let picture = GraphPicture::of_block(block, Folding::Unfolded);
    let weight = |critical: bool| if critical { 3 } else { 1 };
    let mut text =
        "digraph {\n    node [shape=box style=\"rounded,filled\" fontname=monospace]\n".to_owned();
    for node in &picture.nodes {
        let _ = writeln!(
            text,
            "    n{} [label=<<b>{} </b><br/>{}<br/>partition {}> fillcolor=\"{}\" penwidth={}]",
            node.members[0].id.0,
            encode_text(&node.label.title),
            encode_text(&node.label.detail),
            node.members[0].partition.0,
            fill(node),
            weight(node.critical),
        );
    }
    for edge in &picture.edges {
        let style = match edge.kind {
            EdgeKind::Operand => "solid",
            EdgeKind::Carried => "dashed constraint=false",
            EdgeKind::Order => "dotted",
        };
        let [from, to] = [edge.from, edge.to].map(|node| picture.nodes[node].members[0].id.0);
        let _ = writeln!(
            text,
            "    n{from} -> n{to} [color=\"{}\" penwidth={} style={style}]",
            colour(edge),
            weight(edge.critical)
        );
    }
    text + "}\n"
}
