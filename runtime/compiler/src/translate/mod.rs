//! Turns PTX into the IR.
