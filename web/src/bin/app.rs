//! The page.

fn main() {
    yew::Renderer::<dilp_web::shell::App>::new().render();
}
