//! One sample of each language beyond the first seven.

use super::{check, names};

#[test]
fn c() {
    let text = r#"#define KEY "swordfish"
typedef struct node { int n; } node_t;
typedef int (*visit)(node_t *, int);
static int count = 0;
static char **names(void);
/* Lists them. */
static char **names(void) { int local = 1; return 0; }
void (*handler(int signal))(int) { return 0; }
"#;
    check(
        "a.c",
        text,
        &[
            "1 constant KEY | #define KEY",
            "2 struct node_t | typedef struct node node_t",
            "3 type visit | typedef int (*visit)(node_t *, int)",
            "4 variable count | static int count",
            "7 function names | static char **names(void) | Lists them.",
            "8 function handler | void (*handler(int signal))(int)",
        ],
    );
}

#[test]
fn cpp_header() {
    let text = r"#ifndef A_H
#define A_H
#define MAX(a, b) ((a) > (b) ? (a) : (b))
namespace shop::core {
/// A cart.
template <typename T>
class Cart : public Base {
 public:
  Cart();
  ~Cart() {}
  [[nodiscard]] const T &at(int i) const;
  operator bool() const { return true; }
  struct Line { int n; };
  void (*hook)(int);
};
template <typename T>
T *Cart<T>::Line::find(int id) { Lock guard(mutex); return 0; }
bool operator==(A a, A b) { return true; }
using Id = int;
auto twice = [](int x) { return 2 * x; };
}
TEST(Cart, Adds) { run(); }
#endif
";
    check(
        "a.h",
        text,
        &[
            "3 macro MAX | #define MAX(a, b)",
            "4 module shop.core | namespace shop::core",
            "7 class shop.core.Cart | class Cart : public Base | A cart.",
            "9 method shop.core.Cart.Cart | Cart()",
            "10 method shop.core.Cart.~Cart | ~Cart()",
            "11 method shop.core.Cart.at | [[nodiscard]] const T &at(int i) const",
            "12 method shop.core.Cart.operator bool | operator bool() const",
            "13 struct shop.core.Cart.Line | struct Line",
            "17 method shop.core.Cart.Line.find | T *Cart<T>::Line::find(int id)",
            "18 function shop.core.operator== | bool operator==(A a, A b)",
            "19 type shop.core.Id | using Id",
            "20 function shop.core.twice | auto twice",
            "22 test Cart.Adds (test) | TEST(Cart, Adds)",
        ],
    );
}

#[test]
fn csharp() {
    let text = r"namespace Shop.Core;

/// <summary>
/// A cart.
/// </summary>
[Serializable]
public class Cart<T> : Base {
    public const int Limit = 3;
    public int Count { get; set; }
    public Cart() {}
    public void Add(T item) {}
    public int Add<U>(U a, int n) => n;
    public static Cart<T> operator +(Cart<T> a, T b) => a;
    public T this[int i] => default;
    record Line(int N);
    [Theory, InlineData(1)]
    public void Adds(int n) {}
}
";
    check(
        "a.cs",
        text,
        &[
            "1 module Shop.Core | namespace Shop.Core",
            "7 class Shop.Core.Cart | public class Cart<T> : Base | A cart.",
            "9 variable Shop.Core.Cart.Count | public int Count",
            "10 method Shop.Core.Cart.Cart | public Cart()",
            "11 method Shop.Core.Cart.Add | public void Add(T item)",
            "12 method Shop.Core.Cart.Add | public int Add<U>(U a, int n)",
            "13 method Shop.Core.Cart.operator | public static Cart<T> operator +(Cart<T> a, T b)",
            "14 method Shop.Core.Cart.this | public T this[int i]",
            "15 class Shop.Core.Cart.Line | record Line(int N)",
            "17 test Shop.Core.Cart.Adds (test) | public void Adds(int n)",
        ],
    );
}

#[test]
fn ruby() {
    let text = r#"module Shop
  # A cart.
  class Core::Cart < Base
    # Most.
    LIMIT = 3
    # Adds one.
    def add(item, n = 1)
      items << item
    end
    def self.empty? = true
    class << self
      def build; end
    end
    private def total=(n); end
    TWICE = ->(x) { x * 2 }
  end
end
RSpec.describe Cart do
  it "adds" do
  end
end
"#;
    check(
        "a.rb",
        text,
        &[
            "1 module Shop | module Shop",
            "3 class Shop.Core.Cart | class Core::Cart < Base | A cart.",
            "5 constant Shop.Core.Cart.LIMIT | LIMIT | Most.",
            "7 method Shop.Core.Cart.add | def add(item, n = 1) | Adds one.",
            "10 method Shop.Core.Cart.empty? | def self.empty?",
            "12 method Shop.Core.Cart.build | def build; end",
            "14 method Shop.Core.Cart.total= | def total=(n); end",
            "15 method Shop.Core.Cart.TWICE | TWICE = ->(x)",
            "18 test Cart (test) | RSpec.describe Cart",
            "19 test Cart.adds (test) | it \"adds\"",
        ],
    );
}

#[test]
fn php() {
    let text = r"<?php
namespace Shop\Core;

/** A cart. */
#[Entity]
final class Cart extends Base {
    const LIMIT = 3;
    #[Test]
    public function adds(int $n): void {}
}
trait Priced { abstract function price(); }
$twice = fn($x) => 2 * $x;
";
    check(
        "a.php",
        text,
        &[
            "6 class Cart | final class Cart extends Base | A cart.",
            "7 constant Cart.LIMIT | const LIMIT",
            "9 method Cart.adds (test) | public function adds(int $n): void",
            "11 class Priced | trait Priced",
            "11 method Priced.price | abstract function price()",
            "12 function twice | $twice = fn($x) =>",
        ],
    );
}

#[test]
fn kotlin() {
    let text = r"package shop

/** A cart. */
@Serializable
data class Cart<T>(val items: List<T>) : Base() {
    val size: Int get() = 1
    constructor(n: Int) : this(listOf())
    companion object {
        fun empty() = Cart(0)
    }
    @Test
    fun `adds up`() {
        val local = 1
    }
}
interface Priced {
    fun price(): Int
}
enum class Size { S, M }
fun <T> List<T>.second(n: Int = 1): T {
    return this[n]
}
val twice = { x: Int -> x * 2 }
typealias Id = Int
";
    check(
        "a.kt",
        text,
        &[
            "5 class Cart | data class Cart<T>(val items: List<T>) : Base() | A cart.",
            "6 variable Cart.size | val size: Int get()",
            "7 method Cart.constructor | constructor(n: Int) : this(listOf())",
            "9 method Cart.empty | fun empty()",
            "12 method Cart.adds up (test) | fun `adds up`()",
            "16 interface Priced | interface Priced",
            "17 method Priced.price | fun price(): Int",
            "19 enum Size | enum class Size",
            "20 function List.second | fun <T> List<T>.second(n: Int = 1): T",
            "23 function twice | val twice",
            "24 type Id | typealias Id",
        ],
    );
}

#[test]
fn swift() {
    let text = r"/// A cart.
@MainActor
public struct Cart<T>: Priced {
    var size: Int { 1 }
    init(n: Int) {}
    subscript(i: Int) -> T { items[i] }
    enum Size { case s }
}
extension Shop.Cart where T: Equatable {
    static func == (a: Cart, b: Cart) -> Bool { true }
    @Test func adds() { let local = 1 }
}
protocol Priced {
    var total: Int { get }
    func price(of item: Int) -> Int
}
let twice = { (x: Int) in x * 2 }
typealias Id = Int
";
    check(
        "a.swift",
        text,
        &[
            "3 struct Cart | public struct Cart<T>: Priced | A cart.",
            "4 variable Cart.size | var size: Int",
            "5 method Cart.init | init(n: Int)",
            "6 method Cart.subscript | subscript(i: Int) -> T",
            "7 enum Cart.Size | enum Size",
            "10 method Shop.Cart.== | static func == (a: Cart, b: Cart) -> Bool",
            "11 method Shop.Cart.adds (test) | @Test func adds()",
            "13 interface Priced | protocol Priced",
            "15 method Priced.price | func price(of item: Int) -> Int",
            "17 function twice | let twice",
            "18 type Id | typealias Id",
        ],
    );
}

#[test]
fn bash() {
    let text = r"#!/bin/sh
LIMIT=3
export MODE=a
# Builds it.
build() {
  local n=${#1}
}
function shop::clean { :; }
";
    check(
        "a.sh",
        text,
        &[
            "2 variable LIMIT | LIMIT",
            "3 variable MODE | export MODE",
            "5 function build | build() | Builds it.",
            "8 function shop::clean | function shop::clean",
        ],
    );
}

#[test]
fn markdown() {
    let text = r"---
a: b
---
# Shop

Sells things.

## Use `it` ##
```sh
# no
```
### v1.2
Old
---
text

Top
===
## Last
";
    check(
        "a.md",
        text,
        &[
            "4 heading Shop | # Shop",
            "8 heading Shop.Use it | ## Use `it` ##",
            "12 heading Shop.Use it.v1.2 | ### v1.2",
            "13 heading Shop.Old | Old",
            "17 heading Top | Top",
            "19 heading Top.Last | ## Last",
        ],
    );
}

#[test]
fn a_section_runs_to_the_next_heading_of_its_level() {
    let text = "# [C#](a.md) ![ci](b.svg)\none\n## B\ntwo\n# C\nthree\n";
    let outline = super::parse("a.md", text).outline;
    let spans: Vec<_> = outline.symbols.iter().map(|s| (s.name(), s.line, s.last_line)).collect();
    assert_eq!(spans, [("C#", 1, 4), ("B", 3, 4), ("C", 5, 6)]);
}

#[test]
fn text_that_would_crash_a_scanner_is_read() {
    assert_eq!(names("a.sh", "f() { echo {😀,a} {1..\u{10fff0}}; }\n"), ["f"]);
    for opener in ["<<", "<<~'"] {
        let text = format!("def f; end\nx = {opener}{}\n", "A".repeat(300));
        assert_eq!(names("a.rb", &text), ["f"]);
    }
}
