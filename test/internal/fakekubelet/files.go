package fakekubelet

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// logFile takes what a container prints.
const logFile = "/dev/stdout"

// disk holds the files of every container and volume. It has no directories.
type disk struct {
	mu    sync.Mutex
	files map[string][]byte
}

// files is one container's view of the disk.
type files struct {
	disk *disk
	root string
	// mounts has, for each mount path, the volume's place on the disk.
	mounts map[string]string
}

// mount gives a container empty volumes, which it shares with its pod, or a host path with its Node.
func mount(d *disk, root string, pod *corev1.Pod, mounts []corev1.VolumeMount) files {
	f := files{disk: d, root: root, mounts: map[string]string{}}
	for _, m := range mounts {
		place := path.Join(string(pod.UID), m.Name)
		i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })
		if hostPath := pod.Spec.Volumes[i].HostPath; hostPath != nil {
			place = path.Join(pod.Spec.NodeName, hostPath.Path)
		}
		f.mounts[path.Clean(m.MountPath)] = path.Join(place, m.SubPath)
	}
	return f
}

func (f files) locate(name string) string {
	name = path.Join("/", name)
	for dir := name; dir != "/"; dir = path.Dir(dir) {
		if place, isMount := f.mounts[dir]; isMount {
			return place + strings.TrimPrefix(name, dir)
		}
	}
	return f.root + name
}

func (f files) read(name string) (content []byte, exists bool) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	content, exists = f.disk.files[f.locate(name)]
	return content, exists
}

func (f files) append(name string, content []byte) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	place := f.locate(name)
	f.disk.files[place] = append(f.disk.files[place], content...)
}

func (f files) remove(name string) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	delete(f.disk.files, f.locate(name))
}

// open creates the file if need be. Reads begin at its start, and writes go to its end.
func (f files) open(name string) io.ReadWriteCloser {
	f.append(name, nil)
	content, _ := f.read(name)
	return openFile{ReadCloser: io.NopCloser(bytes.NewReader(content)), files: f, name: name}
}

type openFile struct {
	io.ReadCloser
	files files
	name  string
}

func (o openFile) Write(content []byte) (int, error) {
	o.files.append(o.name, content)
	return len(content), nil
}
