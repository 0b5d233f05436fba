package main

import (
	"debug/buildinfo"
	"io"
	"net/url"
	"time"

	"github.com/CycloneDX/cyclonedx-go"
)

// writeSBOM lists the modules that the linker has put into a program, in CycloneDX.
func writeSBOM(w io.Writer, b build, program string) error {
	info, err := buildinfo.ReadFile(b.program(program))
	if err != nil {
		return err
	}
	subject := goModule(info.Main.Path, b.version)
	subject.Type, subject.Name = cyclonedx.ComponentTypeApplication, program
	modules := []cyclonedx.Component{goModule("stdlib", info.GoVersion)}
	for _, module := range info.Deps {
		modules = append(modules, goModule(module.Path, module.Version))
	}
	bom := cyclonedx.NewBOM()
	bom.Metadata = &cyclonedx.Metadata{Timestamp: b.time.Format(time.RFC3339), Component: &subject}
	bom.Components = &modules
	return cyclonedx.NewBOMEncoder(w, cyclonedx.BOMFileFormatJSON).SetPretty(true).Encode(bom)
}

func goModule(path, version string) cyclonedx.Component {
	purl := "pkg:golang/" + path + "@" + url.QueryEscape(version)
	return cyclonedx.Component{Type: cyclonedx.ComponentTypeLibrary, Name: path, Version: version, PackageURL: purl, BOMRef: purl}
}
