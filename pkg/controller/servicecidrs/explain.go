package servicecidrs

// Finalizer is the one that this controller adds and removes.
const Finalizer = finalizer
