// Every value is a non-empty array of floats.
!array = tensor<?xf64>

irdl.dialect @toy {
  irdl.operation @constant {
    %array = irdl.is !array
    %values = irdl.any
    irdl.attributes {"values" = %values}
    irdl.results(result: %array)
  }

  // Elementwise. The shorter operand repeats.
  irdl.operation @binary {
    %array = irdl.is !array
    %add = irdl.is "+"
    %subtract = irdl.is "-"
    %multiply = irdl.is "*"
    %divide = irdl.is "/"
    %operator = irdl.any_of(%add, %subtract, %multiply, %divide)
    irdl.attributes {"operator" = %operator}
    irdl.operands(left: %array, right: %array)
    irdl.results(result: %array)
  }

  irdl.operation @sum {
    %array = irdl.is !array
    irdl.operands(input: %array)
    irdl.results(result: %array)
  }

  irdl.operation @print {
    %array = irdl.is !array
    irdl.operands(input: %array)
  }

  // The first element, as the bound of a loop.
  irdl.operation @to_index {
    %array = irdl.is !array
    %index = irdl.is index
    irdl.operands(input: %array)
    irdl.results(result: %index)
  }

  irdl.operation @from_index {
    %array = irdl.is !array
    %index = irdl.is index
    irdl.operands(input: %index)
    irdl.results(result: %array)
  }
}
