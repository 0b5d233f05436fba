package main

import (
	"io"
	"time"

	"github.com/goreleaser/nfpm/v2"
	_ "github.com/goreleaser/nfpm/v2/deb" // each registers its format
	"github.com/goreleaser/nfpm/v2/files"
	_ "github.com/goreleaser/nfpm/v2/rpm"
)

func writePackage(w io.Writer, b build, format string) error {
	variables := map[string]string{"ARCH": b.arch, "VERSION": b.version, "PROGRAMS": b.dir}
	config, err := nfpm.ParseFileWithEnvMapping("build/packages/nfpm.yaml", func(name string) string { return variables[name] })
	if err != nil {
		return err
	}
	info, err := config.Get(format)
	if err != nil {
		return err
	}
	info.MTime, info.RPM.BuildHost = b.time, "localhost"
	packager, err := nfpm.Get(format)
	if err != nil {
		return err
	}
	if err := nfpm.PrepareForPackager(nfpm.WithDefaults(info), format); err != nil {
		return err
	}
	for _, content := range info.Contents {
		forgetCheckout(content, b.time)
	}
	return packager.Package(info, w)
}

// forgetCheckout drops what depends on when the clone was made, and under which umask.
func forgetCheckout(content *files.Content, modified time.Time) {
	info := content.FileInfo
	info.MTime = modified
	switch {
	case content.Type == files.TypeConfigNoReplace: // nfpm.yaml gives its mode
	case content.Type == files.TypeSymlink:
		info.Mode = 0o777
	case info.Mode&0o100 != 0:
		info.Mode = 0o755
	default:
		info.Mode = 0o644
	}
}
