//! Turns a canvas's pointer events into picks, drags, pans and pinches.

use dilp_engine::picture::Point;

/// A press that strays less than this many pixels is a click.
const SLOP: f32 = 5.0;

/// The part of a picture that a pointer went down on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item {
    pub index: usize,
    pub draggable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gesture {
    Pick(Option<usize>),
    Drag,
    Drop(usize),
    Pan(Point),
    Pinch { factor: f32, about: Point },
}

#[derive(Default)]
pub struct Pointers {
    /// Each pointer that is down, by id, where it last counted.
    down: Vec<(i32, Point)>,
    item: Option<Item>,
    moved: bool,
}

impl Pointers {
    pub fn press(&mut self, id: i32, at: Point, item: Option<Item>) {
        self.down.retain(|&(other, _)| other != id);
        self.moved = !self.down.is_empty();
        self.item = item.filter(|_| !self.moved);
        self.down.push((id, at));
    }

    pub fn slide(&mut self, id: i32, to: Point) -> Option<Gesture> {
        let finger = self.down.iter().position(|&(other, _)| other == id)?;
        let from = self.down[finger].1;
        self.moved |= distance(from, to) > SLOP;
        if !self.moved {
            return None;
        }
        self.down[finger].1 = to;
        Some(match self.down.iter().find(|&&(other, _)| other != id) {
            Some(&(_, about)) => Gesture::Pinch {
                factor: distance(to, about) / distance(from, about).max(1.0),
                about,
            },
            None if self.item.is_some_and(|item| item.draggable) => Gesture::Drag,
            None => Gesture::Pan(Point::new(to.x - from.x, to.y - from.y)),
        })
    }

    pub fn release(&mut self, id: i32) -> Option<Gesture> {
        let finger = self.down.iter().position(|&(other, _)| other == id)?;
        self.down.remove(finger);
        match self.item.take() {
            item if !self.moved => Some(Gesture::Pick(item.map(|item| item.index))),
            Some(Item {
                index,
                draggable: true,
            }) => Some(Gesture::Drop(index)),
            _ => None,
        }
    }
}

fn distance(from: Point, to: Point) -> f32 {
    (to.x - from.x).hypot(to.y - from.y)
}

#[cfg(test)]
mod tests {
    use super::*;
    use wasm_bindgen_test::wasm_bindgen_test;

    const NODE: Option<Item> = Some(Item {
        index: 7,
        draggable: true,
    });

    fn at(x: f32) -> Point {
        Point::new(x, 0.0)
    }

    #[wasm_bindgen_test]
    fn a_shaky_press_picks_and_a_long_one_drags() {
        let mut pointers = Pointers::default();
        pointers.press(1, at(0.0), NODE);
        assert_eq!(pointers.slide(1, at(2.0)), None);
        assert_eq!(pointers.release(1), Some(Gesture::Pick(Some(7))));
        pointers.press(1, at(0.0), NODE);
        assert_eq!(pointers.slide(1, at(20.0)), Some(Gesture::Drag));
        assert_eq!(pointers.release(1), Some(Gesture::Drop(7)));
    }

    #[wasm_bindgen_test]
    fn a_second_finger_pinches_and_drops_nothing() {
        let mut pointers = Pointers::default();
        pointers.press(1, at(0.0), NODE);
        pointers.press(2, at(50.0), None);
        assert_eq!(
            pointers.slide(2, at(100.0)),
            Some(Gesture::Pinch {
                factor: 2.0,
                about: at(0.0)
            })
        );
        assert_eq!([pointers.release(2), pointers.release(1)], [None, None]);
    }
}
