package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// checkFiles opens each file that a flag names. Some are first read long after the start, or only by a leader.
func checkFiles(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		path := flag.Value.String()
		if path == "" || !strings.HasSuffix(flag.Name, "-file") && !strings.HasSuffix(flag.Name, "kubeconfig") {
			return
		}
		if strings.HasPrefix(flag.Name, signingFlagPrefix) || flag.Name == stockpod.ServiceAccountKeyFile {
			return // their controllers open them at once, and fail alone
		}
		if openErr := checkFile(path); openErr != nil {
			err = cmp.Or(err, fmt.Errorf("--%s: %w", flag.Name, openErr))
		}
	})
	return err
}

// checkFile reads nothing, since the file may be a pipe.
func checkFile(path string) error {
	file, err := os.Open(path) //nolint:gosec // the administrator names it
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		return errors.New(path + " is a folder")
	}
	return err
}
