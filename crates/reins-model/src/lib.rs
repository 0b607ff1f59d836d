//! Model providers behind one streaming call.
