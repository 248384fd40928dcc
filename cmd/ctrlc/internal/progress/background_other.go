//go:build !unix

package progress

import "os"

func inBackground(*os.File) bool { return false }
