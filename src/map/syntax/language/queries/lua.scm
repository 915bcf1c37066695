(function_declaration name: (identifier) @name parameters: (_) @signature) @function
(function_declaration
  name: (dot_index_expression table: (_) @owner field: (_) @name)
  parameters: (_) @signature) @function
(function_declaration
  name: (method_index_expression table: (_) @owner method: (_) @name)
  parameters: (_) @signature) @method
(assignment_statement
  (variable_list . [(identifier) @name (dot_index_expression table: (_) @owner field: (_) @name)])
  (expression_list . (function_definition parameters: (_) @signature))) @function
(field name: [(identifier) (string)] @name value: (function_definition parameters: (_) @signature)) @method
; What `require` gives is an import.
(chunk
  (variable_declaration (assignment_statement (variable_list . (identifier) @name) (expression_list) @_value)) @variable
  (#not-match? @_value "^require\\b"))
(chunk
  (assignment_statement
    (variable_list . [(identifier) @name (dot_index_expression table: (_) @owner field: (_) @name)])) @variable)
(function_call
  name: (identifier) @_runner
  arguments: (arguments . (string) @name @signature)
  (#any-of? @_runner "describe" "context" "insulate" "expose" "it" "spec" "test" "pending")) @test
