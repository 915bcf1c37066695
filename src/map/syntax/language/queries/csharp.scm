(method_declaration
  (attribute_list (attribute name: (identifier) @_mark))
  name: (identifier) @name
  (#any-of? @_mark
    "Fact" "Theory" "Test" "TestCase" "TestCaseSource" "TestMethod" "DataTestMethod")) @test
(method_declaration name: (identifier) @name) @method
(constructor_declaration name: (identifier) @name) @method
(operator_declaration "operator" @name) @method
(indexer_declaration "this" @name) @method
(local_function_statement name: (identifier) @name) @function
(property_declaration name: (identifier) @name) @variable
(class_declaration name: (identifier) @name) @class
(record_declaration name: (identifier) @name) @class
(struct_declaration name: (identifier) @name) @struct
(enum_declaration name: (identifier) @name) @enum
(interface_declaration name: (identifier) @name) @interface
(delegate_declaration name: (identifier) @name) @type
(namespace_declaration name: (_) @name) @module
(file_scoped_namespace_declaration name: (_) @name) @module
