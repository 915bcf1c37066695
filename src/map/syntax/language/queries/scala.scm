(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @function
(class_definition name: (_) @name) @class
(object_definition name: (_) @name) @class
(package_object name: (_) @name) @module
(trait_definition name: (_) @name) @interface
(enum_definition name: (_) @name) @enum
(type_definition name: (_) @name @signature) @type
(given_definition name: (_) @name return_type: (_) @signature) @variable
(val_definition pattern: (identifier) @name value: (lambda_expression)) @function
(compilation_unit (val_definition pattern: (identifier) @name) @constant)
(compilation_unit (var_definition pattern: (identifier) @name) @variable)
(template_body (val_definition pattern: (identifier) @name) @constant)
; `test("adds") { … }`, in munit and in ScalaTest's FunSuite, FunSpec and FeatureSpec.
(call_expression
  function: (call_expression
    function: (identifier) @_runner
    arguments: (arguments . (_) @declarator)) @signature
  (#any-of? @_runner "test" "it" "they" "describe" "ignore" "property" "suite" "Feature" "Scenario")) @test
; `it should "add" in { … }`, in FlatSpec.
(infix_expression
  left: (infix_expression operator: (identifier) @_verb right: (string) @name)
  operator: (identifier) @_runner @signature
  (#any-of? @_verb "should" "must" "can")
  (#any-of? @_runner "in" "ignore")) @test
; `"add" in { … }` and the blocks around it, in WordSpec and FreeSpec.
(infix_expression
  left: (string) @name
  operator: (_) @_runner @signature
  (#any-of? @_runner "in" "ignore")) @test
(infix_expression
  left: (string) @name
  operator: (_) @_runner @signature
  right: (block)
  (#any-of? @_runner "should" "must" "can" "when" "which" "-")) @test
