//! Small projects in each language, and the callers that their symbols must have.

use std::sync::Arc;

use itertools::Itertools;

use super::{Confidence, Effort, Graph, Node};
use crate::base::RepoPath;
use crate::map::{Buffer, Buffers, Map};

/// A line `== PATH` starts each file.
fn with_graph(project: &str, check: impl FnOnce(&Graph)) {
    let file = |file: &str| {
        let (path, text) = file.split_once('\n').unwrap();
        let path = RepoPath::new(path).unwrap();
        (path.clone(), Arc::new(Buffer::new(path, &format!("{text}\n"))))
    };
    let buffers: Buffers = project.split("\n== ").skip(1).map(file).collect();
    check(&Graph::new(&Map::default(), &buffers));
}

fn node(graph: &Graph, address: &str) -> Node {
    let (path, symbol) = address.split_once('#').unwrap();
    graph.find(path, symbol).unwrap_or_else(|| panic!("no {address}"))
}

fn name(graph: &Graph, node: Node) -> String {
    graph.symbol(node).map_or("top".into(), |it| it.qualified)
}

/// Each line of `expected` is `PATH#SYMBOL <- CALLERS`, with a `?` after a likely caller and `??`
/// after a guess.
fn check(project: &str, expected: &str) {
    with_graph(project, |graph| {
        let lines = expected.lines().map(str::trim).filter(|line| !line.is_empty()).collect_vec();
        let actual = |line: &&str| {
            let address = line.split(" <-").next().unwrap();
            let callers = graph.links_to(&[node(graph, address)]).callers;
            let marked = callers
                .iter()
                .map(|it| name(graph, it.node) + ["", "?", "??"][it.confidence as usize]);
            format!("{address} <- {}", marked.sorted().join(" ")).trim().to_owned()
        };
        assert_eq!(lines.iter().map(actual).join("\n"), lines.join("\n"));
    });
}

#[test]
fn python_imports_and_scopes() {
    check(
        r#"
== src/shop/__init__.py
from . import money
from .money import parse as read
== src/shop/json.py
def loads(text): pass
== src/shop/money.py
def parse(text): pass
def shadowed(parse): return parse("1")
def assigned():
    parse = int
    return parse("1")
def keyword(): return dict(parse=1)
def in_string(): return "parse(x)"  # parse(y)
def in_template(x): return f"{parse(x)}"
def as_value(xs): return map(parse, xs)
def in_comprehension(fs): return [parse(1) for parse in fs]
== src/bank/money.py
def parse(text): pass
== tests/test_a.py
import json
import shop
import shop.money as m
from bank import money
from shop.money import *
def renamed(): shop.read("1")
def aliased(): m.parse("1")
def through_package(): shop.money.parse("1")
def other(): money.parse("1")
def starred(): parse("1")
def library(): json.loads("1")"#,
        "src/shop/money.py#parse <- aliased as_value in_template renamed starred through_package
         src/bank/money.py#parse <- other
         src/shop/json.py#loads <-",
    );
}

#[test]
fn python_receivers() {
    check(
        r#"
== cart.py
class Base:
    def __init__(self): pass
    def total(self): return self.price()
    def price(self): pass
    def get(self): pass
    def apply_coupon(self): pass
class Cart(Base):
    def price(self): return super().price()
class Gift(Base):
    def wrap(self): return self.price()
class Shop:
    def __init__(self): self.cart = Cart()
    def sell(self): return self.cart.total()
def make() -> "Cart": pass
def by_result(): make().total()
def by_annotation(cart: Cart | None): cart.total()
def by_item(carts: list[Cart]):
    for cart in carts:
        cart.total()
def unknown(thing):
    thing.get()
    thing.apply_coupon()
def built_in(table: dict): table.apply_coupon()"#,
        "cart.py#Base.total <- Shop.sell by_annotation by_item by_result
         cart.py#Base.price <- Base.total Cart.price Gift.wrap
         cart.py#Cart.price <- Base.total?
         cart.py#Base.get <-
         cart.py#Base.apply_coupon <- unknown?
         cart.py#Base.__init__ <- Shop.__init__
         cart.py#Base <- Cart Gift",
    );
}

#[test]
fn typescript_and_commonjs() {
    check(
        r#"
== pkg/package.json
{"name": "@shop/core"}
== pkg/src/index.ts
export * from "./cart.js";
export { parse as read } from "./money";
== pkg/src/money.ts
export function parse(text: string) { return /['(]/.test(text); }
export default function round(n: number) {}
== pkg/src/cart.ts
import rounded, { parse } from "./money";
export class Cart {
  constructor(private readonly tax: Tax) {}
  total(): number { return this.tax.rate() + rounded(1); }
  label() { return `${parse("1")}`; }
}
class Tax { rate() {} }
const shadowed = (parse: Function) => parse("1");
function keyed() { return { parse: 1 }; }
== app/page.tsx
import * as core from "@shop/core";
import { Cart } from "@shop/core";
function made() { const cart = new Cart(null); return cart.total(); }
function renamed() { return core.read("1"); }
function Row() { return <p>it's</p>; }
function Page() { return <Row />; }
== old/merge.js
module.exports = function merge() {};
== old/util.js
exports.pad = function () {};
function trim() {}
module.exports = { trim };
== old/main.js
const combine = require("./merge");
const { trim: cut } = require("./util");
function run() { combine(); cut(); require("./util").pad(); }"#,
        "pkg/src/money.ts#parse <- Cart.label renamed
         pkg/src/money.ts#round <- Cart.total
         pkg/src/cart.ts#Tax.rate <- Cart.total
         pkg/src/cart.ts#Cart.total <- made
         pkg/src/cart.ts#Cart.constructor <- made
         app/page.tsx#Row <- Page
         old/merge.js#exports <- run
         old/util.js#trim <- run top
         old/util.js#pad <- run",
    );
}

#[test]
fn rust() {
    check(
        r##"
== Cargo.toml
[package]
name = "my-shop"
== src/lib.rs
mod cart;
pub mod parse;
pub use cart::Cart;
macro_rules! total { () => {} }
fn by_macro() { total!(); }
== src/parse.rs
pub fn parse(text: &str) -> Option<crate::Cart> { None }
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn parses() { parse(r#"parse("1")"#).unwrap().total(); }
}
== src/cart.rs
use crate::parse::{self, parse as read};
pub struct Cart { total: u32, lines: Vec<Line> }
struct Line;
trait Priced { fn price(&self) -> u32; fn double(&self) -> u32 { self.price() * 2 } }
impl Priced for Line { fn price(&self) -> u32 { 1 } }
impl Cart {
    pub fn new<'a>() -> Self { Self::empty() }
    fn empty() -> Self { todo!() }
    pub fn total(&self) -> u32 { for line in &self.lines { line.double(); } self.total }
    fn by_module() { parse::parse(""); }
    fn by_alias() { read(""); }
    fn shadowed(x: Option<fn()>) { match x { Some(read) => read(), None => {} } }
}
== tests/cart.rs
use my_shop::Cart;
#[test]
fn sums() { let cart = Cart::new(); assert_eq!(cart.total(), 0); }"##,
        "src/parse.rs#parse <- Cart.by_alias Cart.by_module tests.parses
         src/cart.rs#Cart.total <- sums tests.parses
         src/cart.rs#Cart.empty <- Cart.new
         src/cart.rs#Priced.double <- Cart.total
         src/cart.rs#Line.price <- Priced.double?
         src/lib.rs#total <- by_macro",
    );
}

#[test]
fn go() {
    check(
        r#"
== go.mod
module shop.dev/v2
== cart/cart.go
package cart
type Pricer interface { Price() int }
type base struct{}
func (b base) ID() int { return 0 }
type Cart struct {
	base
	lines []*Line
}
func New() (*Cart, error) { return &Cart{}, nil }
func (c *Cart) Total() int {
	for _, line := range c.lines { line.Price() }
	return c.ID()
}
func sum(p Pricer) int { return p.Price() }
== cart/line.go
package cart
type Line struct{}
func (l *Line) Price() int { return sum(l) }
== main.go
package main
import (
	"errors"
	basket "shop.dev/v2/cart"
)
func main() {
	c, err := basket.New()
	c.Total()
}
func library() { errors.New("x") }"#,
        "cart/cart.go#New <- main
         cart/cart.go#Cart.Total <- main
         cart/cart.go#base.ID <- Cart.Total
         cart/cart.go#sum <- Line.Price
         cart/line.go#Line.Price <- Cart.Total sum?",
    );
}

#[test]
fn languages_with_packages() {
    check(
        r#"
== main/shop/Cart.java
package shop;
public class Cart extends Base {
    private int total;
    private final Tax tax = new Tax();
    public Cart() {}
    public int total() { return tax.rate() + total + id(); }
}
== main/shop/Base.java
package shop;
class Base { int id() { return 0; } }
class Tax { int rate() { return 0; } }
== main/bank/Cart.java
package bank;
public class Cart { public int total() { return 0; } }
== test/app/CartTest.java
package app;
import shop.Cart;
class CartTest { void sums() { Cart cart = new Cart(); cart.total(); } }
== app/Page.kt
package app
import bank.*
fun show(cart: Cart): Int { return cart.total() }
== app/Report.scala
package app
import bank.Cart
object Report { def print(cart: Cart): Int = { cart.total() } }
== Cart.cs
namespace Shop.Core { public class Cart { public int Total() { return Count(); } int Count() { return 0; } } }
== Page.cs
using Shop.Core;
namespace Web;
class Page { void Show() { var cart = new Cart(); cart.Total(); } }
== src/Cart.php
<?php
namespace Shop;
class Cart {
    public static function make(): static { return new static(); }
    public function total() { return $this->count(); }
    private function count() { return count([]); }
}
== src/Page.php
<?php
namespace Web;
use Shop\Cart;
class Page {
    public function __construct(private Cart $cart) {}
    public function show() { return $this->cart->total(); }
    public function fresh() { $cart = Cart::make(); return $cart->total(); }
}"#,
        "main/shop/Cart.java#Cart.total <- CartTest.sums
         main/shop/Cart.java#Cart.Cart <- CartTest.sums
         main/shop/Base.java#Base.id <- Cart.total
         main/shop/Base.java#Tax.rate <- Cart.total
         main/bank/Cart.java#Cart.total <- Report.print show
         Cart.cs#Shop.Core.Cart.Total <- Web.Page.Show
         Cart.cs#Shop.Core.Cart.Count <- Shop.Core.Cart.Total
         src/Cart.php#Cart.total <- Page.fresh Page.show
         src/Cart.php#Cart.count <- Cart.total",
    );
}

#[test]
fn languages_with_global_names() {
    check(
        r#"
== a.h
int parse(const char *text);
== a.c
static int step(void) { return 0; }
int parse(const char *text) { return step(); }
== b.c
#include "a.h"
static int step(void) { return 1; }
int main(void) { return parse("1") + step(); }
== cart.hpp
namespace shop { class Cart { public: int total() const; int count() const; }; }
== cart.cpp
#include "cart.hpp"
int shop::Cart::total() const { return count(); }
int shop::Cart::count() const { return 0; }
int show(const shop::Cart &cart) { return cart.total(); }
== lib/cart.rb
module Shop
  class Cart
    include Taxed
    def initialize; end
    def total
      rate + 1 if empty?
    end
    def empty?; end
  end
end
== lib/taxed.rb
module Shop
  module Taxed
    def rate; end
  end
end
def show
  cart = Shop::Cart.new
  cart.total
end
def quoted
  <<~TEXT
    Shop::Cart.new.total
  TEXT
end
== Cart.swift
struct Cart { func total() -> Int { return count() } }
extension Cart { func count() -> Int { return 0 } }
== Page.swift
func show() { let cart = Cart(); cart.total() }
== lib/cart.dart
class Cart { int total() => 0; }
== lib/page.dart
import 'cart.dart';
void show() { final cart = Cart(); cart.total(); }
== lib/cart.ex
defmodule Shop.Cart do
  def total(cart), do: count(cart)
  defp count(cart), do: Enum.count(cart)
end
== lib/page.ex
defmodule Page do
  alias Shop.Cart
  def show(cart), do: Cart.total(cart)
end
== lua/cart.lua
local M = {}
local function count() end
function M.total() return count() end
return M
== lua/page.lua
local cart = require("cart")
local function show() return cart.total() end
== cart.zig
pub fn total() u32 { return 0; }
== page.zig
const cart = @import("cart.zig");
fn show() u32 { return cart.total(); }
== lib.sh
install() { :; }
quoted() { echo "$(install)"; }
argument() { apt install x; }
== run.sh
main() { install; }"#,
        "a.c#parse <- main
         a.c#step <- parse
         cart.cpp#shop.Cart.total <- show
         cart.cpp#shop.Cart.count <- shop.Cart.total
         lib/cart.rb#Shop.Cart.total <- show
         lib/cart.rb#Shop.Cart.initialize <- show
         lib/cart.rb#Shop.Cart.empty? <- Shop.Cart.total
         lib/taxed.rb#Shop.Taxed.rate <- Shop.Cart.total
         Cart.swift#Cart.total <- show
         Cart.swift#Cart.count <- Cart.total
         lib/cart.dart#Cart.total <- show
         lib/cart.ex#Shop.Cart.total <- Page.show
         lib/cart.ex#Shop.Cart.count <- Shop.Cart.total
         lua/cart.lua#M.total <- show
         lua/cart.lua#count <- M.total
         cart.zig#total <- show
         lib.sh#install <- main? quoted",
    );
}

#[test]
fn what_only_looks_like_a_call_is_not_sure() {
    check(
        r#"
== a.py
class Cat:
    def speak(self): pass
class Dog:
    def speak(self): pass
def make(kind):
    if kind: return Cat()
    return Dog()
def either(): make(0).speak()
class Home:
    def __init__(self): self.pet = Cat()
    def swap(self):
        self.pet = Dog()
        self.pet.speak()
def start(): pass
def walrus(x):
    if (start := x): start()
def matched(x):
    match x:
        case [start]: start()
== a.jsx
function save() {}
function Text() { return <p><b>save</b> Click to save your work</p>; }
function Used() { return <button onClick={save}>Go</button>; }
class Form {
  submit() {}
  listen(el) { el.on("click", function () { this.submit(); }); }
  arrow(el) { el.on("click", () => this.submit()); }
}
== a.rs
struct Cat;
impl Cat { fn is_some(&self) {} }
fn find() -> Option<Cat> { None }
fn check() { find().is_some(); }
== a.ex
defmodule Shop.Cart do
  def total(c), do: c
end
defmodule Page do
  def show(c), do: Lib.Cart.total(c)
end
== a.go
package a
type Opt struct{ Helper int }
func Helper() {}
func (o *Opt) Use() {}
func made() { o := new(Opt); o.Use() }
func asserted(x any) { o := x.(*Opt); o.Use() }"#,
        "a.py#Cat.speak <- Home.swap?? either??
         a.py#start <-
         a.jsx#save <- Used
         a.jsx#Form.submit <- Form.arrow Form.listen?
         a.rs#Cat.is_some <- check?
         a.ex#Shop.Cart.total <-
         a.go#Helper <-
         a.go#Opt.Use <- asserted made",
    );
}

#[test]
fn many_guesses_are_counted_and_not_listed() {
    let calls = (0..40).map(|n| format!("def f{n}(x): x.run()\n")).join("");
    let project = format!(
        "\n== a.py\nclass A:\n def run(self): pass\nclass B:\n def run(self): pass\n{calls}"
    );
    with_graph(&project, |graph| {
        let links = graph.links_to(&[node(graph, "a.py#A.run")]);
        assert_eq!((links.callers.len(), links.unresolved), (0, 40));
    });
}

#[test]
fn cycles_end() {
    let project = "
== a.py
from b import *
from b import loop
class A(B): pass
def ping(): return pong()
== b.py
from a import *
from a import loop
class B(A): pass
def pong(): return ping()
== test_a.py
from a import *
def test_ping(): ping().x(); A().missing(); loop(); nowhere()";
    with_graph(project, |graph| {
        let (tests, is_complete) = graph.tests_of(&[(node(graph, "b.py#pong"), 1.0)], Effort::WIDE);
        let found =
            tests.iter().map(|it| (name(graph, it.test), it.steps, it.confidence)).collect_vec();
        assert_eq!((found, is_complete), (vec![("test_ping".into(), 2, Confidence::High)], true));
        assert_eq!(graph.reach(node(graph, "test_a.py#test_ping"))[&node(graph, "b.py#pong")], 2);
    });
}

#[test]
fn tests_are_reached_through_fixtures_and_set_up() {
    let project = "
== cart.py
class Cart:
    def __len__(self): pass
    def total(self): pass
== tests/conftest.py
from cart import Cart
@pytest.fixture
def cart(): return Cart()
== tests/test_a.py
from cart import Cart
def test_total(cart): cart.total()
def test_nothing(): pass
class Old:
    def setUp(self): self.cart = Cart()
    def test_length(self): len(self.cart)";
    with_graph(project, |graph| {
        let tests = |address| {
            let tests = graph.tests_of(&[(node(graph, address), 1.0)], Effort::WIDE).0;
            tests.iter().map(|it| name(graph, it.test)).collect_vec()
        };
        assert_eq!(tests("cart.py#Cart.total")[0], "test_total");
        assert_eq!(
            tests("cart.py#Cart.__len__").iter().sorted().join(" "),
            "Old.test_length test_total"
        );
    });
}

/// Whatever is half typed, nothing panics or hangs.
#[test]
fn damaged_code_is_read() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/languages");
    let mut random = fastrand::Rng::with_seed(1);
    let samples = std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).sorted();
    let mut read = 0;
    for sample in samples.filter(|it| it.file_stem().is_some_and(|stem| stem == "sample")) {
        let text = std::fs::read_to_string(&sample).unwrap();
        let pieces = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect_vec();
        let name = sample.file_name().unwrap().to_str().unwrap();
        for _ in 0..12 {
            let start = random.usize(..pieces.len());
            let piece = |it: &&str| {
                match random.u8(..12) {
                    0 => "",
                    1 => pieces[random.usize(..pieces.len())],
                    _ => it,
                }
                .to_owned()
            };
            let damaged: String = pieces[start..].iter().take(300).map(piece).collect();
            with_graph(&format!("\n== {name}\n{}", damaged.replace("\n== ", "\n")), |graph| {
                for node in graph.with_members(graph.file(name).unwrap()) {
                    read += graph.callers(node).len() + graph.reach(node).len();
                }
            });
        }
    }
    assert!(read > 100);
}
