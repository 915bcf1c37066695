; Every definition is a call of a macro, and each clause of a function is a symbol.
(call
  target: (identifier) @_macro
  (arguments . (alias) @name)
  (#eq? @_macro "defmodule")) @module
(call
  target: (identifier) @_macro
  (arguments . (alias) @name)
  (#eq? @_macro "defprotocol")) @interface
(call
  target: (identifier) @_macro
  (arguments . (alias) @owner . (keywords . (pair value: (alias) @name) @signature))
  (#eq? @_macro "defimpl")) @module
(call
  target: (identifier) @_macro
  (arguments . (alias) @name .)
  (#eq? @_macro "defimpl")) @module
(call
  target: (identifier) @_macro
  (arguments . (_) @declarator @signature)
  (#any-of? @_macro "def" "defp" "defdelegate")) @function
(call
  target: (identifier) @_macro
  (arguments . (_) @declarator @signature)
  (#any-of? @_macro "defmacro" "defmacrop" "defguard" "defguardp")) @macro
(call
  target: (identifier) @_macro
  (arguments . (string) @name @signature)
  (#any-of? @_macro "describe" "test" "property")) @test
(unary_operator
  operator: "@"
  operand: (call target: (identifier) @_attribute (arguments . (binary_operator left: (_) @declarator @signature)))
  (#any-of? @_attribute "type" "typep" "opaque")) @type
(unary_operator
  operator: "@"
  operand: (call target: (identifier) @_attribute (arguments . (_) @declarator @signature))
  (#any-of? @_attribute "callback" "macrocallback")) @function
; An attribute is a constant unless the language or ExUnit gives it a meaning.
(unary_operator
  operator: "@"
  operand: (call target: (identifier) @name @signature)
  (#not-any-of? @name
    "after_compile" "after_verify" "before_compile" "behaviour" "callback" "compile" "deprecated" "derive"
    "describetag" "dialyzer" "doc" "enforce_keys" "external_resource" "file" "impl" "macrocallback" "moduledoc"
    "moduletag" "on_definition" "on_load" "opaque" "optional_callbacks" "spec" "tag" "type" "typedoc" "typep"
    "vsn")) @constant
