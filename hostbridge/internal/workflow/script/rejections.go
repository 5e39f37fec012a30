package script

import (
	"reflect"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
	"modernc.org/quickjs"
)

// tracker is QuickJS's JSHostPromiseRejectionTracker.
type tracker func(tls *libc.TLS, context uintptr, promise, reason lib.TJSValue, isHandled int32, opaque uintptr)

// trackRejections has the engine call rejected when a promise fails with no handler, and handled when it
// gets one after all. The promise is their `this`. The caller keeps the result for as long as vm is open.
//
// JavaScript itself cannot see such a failure, and the quickjs package does not offer the engine's hook for it.
// So this file, and no other, goes beneath that package.
func trackRejections(vm *quickjs.VM, rejected, handled quickjs.Value) tracker {
	functions := [2]lib.TJSValue{unexported[lib.TJSValue](&rejected, "v"), unexported[lib.TJSValue](&handled, "v")}
	track := tracker(func(tls *libc.TLS, context uintptr, promise, _ lib.TJSValue, isHandled int32, _ uintptr) {
		// They return nothing, and throw only at a limit of the sandbox.
		lib.XJS_Call(tls, context, functions[isHandled], promise, 0, 0)
	})
	tls := libc.NewTLS()
	defer tls.Close()
	runtime := lib.XJS_GetRuntime(tls, unexported[uintptr](vm, "cContext"))
	lib.XJS_SetHostPromiseRejectionTracker(tls, runtime, *(*uintptr)(unsafe.Pointer(&track)), 0)
	return track
}

// unexported reads an unexported field of the struct that owner points to. It panics unless that is a T.
func unexported[T any](owner any, name string) T {
	field := reflect.ValueOf(owner).Elem().FieldByName(name)
	return *reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Interface().(*T)
}
