use super::*;

fn linked(bodies: &[&str]) -> Result<String, String> {
    let head = |index| format!(".version 7.{index}\n.target sm_7{index}\n.address_size 64\n");
    let texts: Vec<_> = bodies.iter().enumerate().map(|(at, body)| head(at) + body).collect();
    let inputs: Vec<_> = ["a", "b"].into_iter().zip(texts.iter().map(String::as_str)).collect();
    let text = link(&inputs).map_err(|error| error.to_string())?;
    crate::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    Ok(text)
}

const CALLER: &str = ".extern .func f();\n.visible .entry k() .maxntid 8 { call f; }\n";

#[test]
fn a_strong_definition_replaces_declarations_and_weak_ones() {
    let weak = format!(".weak .func f() {{ trap; }}\n{CALLER}");
    let text = linked(&[&weak, ".visible .func f() { ret; }"]).unwrap();
    assert!(text.starts_with(".version 7.1\n.target sm_71\n"), "{text}");
    assert!(text.contains("{ ret; }") && !text.contains("trap") && !text.contains("extern"));
    assert_eq!(linked(&[&weak, ".weak .func f() { ret; }"]).unwrap().matches("f() {").count(), 1);
}

#[test]
fn private_names_and_file_numbers_stay_apart() {
    let unit = |name| {
        format!(
            ".global .u32 n;\n.visible .entry {name}() {{\n\
             .loc 1 2 3, function_name $L, inlined_at 1 4 5\nst.global.u32 [n], 1; }}\n\
             .file 1 \"{name}.cu\"\n.section .debug_str {{ $L: .b8 0 }}"
        )
    };
    let text = linked(&[&unit("p"), &unit("q")]).unwrap();
    for part in [".file 2 \"q.cu\"", "1 2 3\nst.global.u32 [n],", "2 2 3\nst.global.u32 [n$unit1],"]
    {
        assert!(text.contains(part), "{part} in\n{text}");
    }
}

#[test]
fn variables_are_declared_before_their_addresses_are_used() {
    let points = |from, to| {
        format!(".extern .global .u64 {to};\n.visible .global .u64 {from} = generic({to});")
    };
    let chain = linked(&[&points("x", "y"), ".visible .global .u64 y = 1;"]).unwrap();
    assert!(chain.ends_with("y = 1;\n.visible .global .u64 x = generic(y);\n"), "{chain}");
    let ring = linked(&[&points("x", "y"), &points("y", "x")]).unwrap();
    assert_eq!(ring.matches(".extern").count(), 1);
}

#[test]
fn the_driver_supplies_system_calls_and_dynamic_shared_memory() {
    let unit = |name, align| {
        format!(
            ".extern .func free(.param .b64 p);\n.extern .shared .align {align} .b8 s[];\n\
             .entry {name}() {{ .param .b64 p; call free, (p); st.shared.u8 [s], 0; }}"
        )
    };
    let text = linked(&[&unit("p", 4), &unit("q", 16)]).unwrap();
    assert!(text.matches(".extern").count() == 2 && text.contains(".align 16"), "{text}");
}

#[test]
fn an_alias_keeps_its_original() {
    let alias = ".func g() { ret; }\n.visible .func f();\n.alias f, g;";
    assert!(linked(&[CALLER, alias]).unwrap().ends_with(".alias f, g;\n"));
}

#[test]
fn mistakes_name_the_symbol_and_the_input() {
    assert_eq!(linked(&[CALLER]).unwrap_err(), "a: device code uses `f`, which is not defined");
    assert!(linked(&[".extern .func f();\n.visible .func unused() { call f; }"]).is_ok());
    let twice = linked(&[CALLER, CALLER]).unwrap_err();
    assert_eq!(twice, "`k` is defined for the device in both a and b");
    assert!(linked(&["", ".entry k() {"]).unwrap_err().starts_with("b: PTX line 4: expected"));
    assert_eq!(link(&[]), Err(LinkError::Empty));
}

#[test]
fn a_text_cut_anywhere_is_linked_or_refused() {
    let text = format!(
        ".version 8.0 .target sm_80 .file 1 \"a\" .global .align 4 .b8 v[1] = {{1}};\n\
         .func (.param .b32 r) g() {{ .loc 1 1 1, inlined_at 1 1 1\n}} {CALLER}"
    );
    let refused = (0..text.len()).filter(|&end| link(&[("a", &text[..end])]).is_err());
    assert!(refused.count() > text.len() / 2);
}

#[test]
fn modules_are_found_in_objects() {
    let object = format!("\x7fELF\0\x01{EMBEDDED}one\nPTX\0\0{EMBEDDED}two\nmore\0");
    assert_eq!(embedded(object.as_bytes()), [("one", "PTX"), ("two", "more")]);
}
