//go:build !windows

package register

import "os"

func systemSharing() sharing { return sharing{read: readFile, withdraw: os.Remove, rename: os.Rename} }
