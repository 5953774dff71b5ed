package snapshot

import (
	"runtime"
	"syscall"
	"unsafe"
)

// mappedFrom is the size in bytes from which a filter lies outside Go's heap.
const mappedFrom = 16 << 20

// allocate returns zeroed words that live as long as the filter. On the heap, a filter of
// gigabytes would let as many gigabytes of garbage pile up between two collections.
func allocate(f *Filter, words int) []uint64 {
	if 8*words < mappedFrom {
		return make([]uint64, words)
	}
	runtime.GC() // which frees the filters that were given up; their size does not prompt it
	memory, err := syscall.Mmap(-1, 0, 8*words, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return make([]uint64, words)
	}
	runtime.AddCleanup(f, func(memory []byte) { _ = syscall.Munmap(memory) }, memory)
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(memory))), words)
}
