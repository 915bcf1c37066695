(class_declaration name: (identifier) @name) @class
(mixin_declaration name: (identifier) @name) @class
(enum_declaration name: (identifier) @name) @enum
(extension_declaration name: (identifier) @name) @class
(extension_declaration !name class: (_) @name) @scope
(extension_type_declaration name: (extension_type_name . (identifier) @name)) @class
(type_alias (type_identifier) @name) @type
(function_declaration signature: (_ name: (identifier) @name) @signature) @function
(getter_declaration signature: (_ name: (identifier) @name) @signature) @function
(setter_declaration signature: (_ name: (identifier) @name) @signature) @function
(external_function_declaration signature: (_ name: (identifier) @name) @signature) @function
(local_function_declaration (function_signature name: (identifier) @name) @signature) @function
(member_declaration (method_declaration signature: (method_signature (_) @declarator @signature))) @method
(member_declaration (declaration (_) @declarator @signature)) @method
(static_final_declaration name: (identifier) @name value: (function_expression)) @function
(static_final_declaration name: (identifier) @name) @constant
(top_level_variable_declaration
  (initialized_identifier_list (initialized_identifier name: (identifier) @name) @variable))
(expression_statement
  (call_expression
    function: (identifier) @_runner
    arguments: (arguments . (string_literal) @name @signature)) @test
  (#any-of? @_runner "group" "test" "testWidgets"))
