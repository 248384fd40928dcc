package diag_test

import (
	"fmt"

	"github.com/ctrlc-policy/ctrlc/compiler/diag"
)

func ExamplePrintable() {
	fmt.Println(diag.Printable("refund\x1b[2J"))
	// Output: refund\x1b[2J
}
