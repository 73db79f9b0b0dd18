#[path = "../gate/build/front.rs"]
mod front;

fn main() {
    front::link("nvidia-ml");
}
