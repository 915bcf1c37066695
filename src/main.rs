#![allow(unused)]
mod base;
mod map;
fn main() {}
