//! The page.

fn main() {
    yew::set_custom_panic_hook(Box::new(dilp_web::shell::report_panic));
    yew::Renderer::<dilp_web::shell::App>::new().render();
}
