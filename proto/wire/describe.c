#include "proto/wire/describe.h"

#include "proto/json/json_write.h"
#include "proto/wire/answer.h"
#include "proto/wire/fields_write.h"
#include "proto/wire/request_write.h"

static void write_op_heading(tl_buffer *out, const tl_op *op) {
    tl_json_text(out, "name", op->name);
    tl_json_text(out, "summary", op->summary);
    tl_json_text(out, "group", op->group);
    tl_json_bool(out, "launches_kernel", op->launches_kernel);
    tl_json_bool(out, "needs_platform", op->supports != NULL);
    tl_json_list(out, "families");
    for (const tl_support *row = op->supports; row != NULL && row->family != NULL; row++) {
        if (row->dtypes != 0) {
            tl_json_text(out, NULL, row->family);
        }
    }
    tl_json_end_list(out);
}

/* The next operator in order of name, or the first after NULL. */
static const tl_op *op_after(const tl_op *last) {
    const tl_op *next = NULL;
    const tl_op *op = NULL;
    for (int i = 0; (op = tl_op_at(i)) != NULL; i++) {
        if ((last == NULL || strcmp(op->name, last->name) > 0) &&
            (next == NULL || strcmp(op->name, next->name) < 0)) {
            next = op;
        }
    }
    return next;
}

void tl_write_ops(tl_buffer *out, bool with_schemas) {
    tl_json_object(out, NULL);
    tl_json_list(out, "ops");
    for (const tl_op *op = op_after(NULL); op != NULL; op = op_after(op)) {
        if (with_schemas) {
            tl_write_op(out, op);
        } else {
            tl_json_object(out, NULL);
            write_op_heading(out, op);
            tl_json_end_object(out);
        }
    }
    tl_json_end_list(out);
    tl_json_end_object(out);
}

static void write_dtype_set(tl_buffer *out, const char *key, tl_dtype_set dtypes) {
    tl_json_list(out, key);
    for (tl_dtype dtype = TL_ABSENT; dtype < TL_OTHER_DTYPE; dtype++) {
        if (dtypes & TL_DTYPE(dtype)) {
            tl_json_text(out, NULL, tl_dtype_name(dtype));
        }
    }
    tl_json_end_list(out);
}

/* Returns those of all families together. */
static tl_dtype_set write_family_dtypes(tl_buffer *out, const tl_op *op) {
    tl_dtype_set all = 0;
    tl_json_object(out, "dtypes");
    for (const tl_support *row = op->supports; row != NULL && row->family != NULL; row++) {
        if (row->dtypes != 0) {
            write_dtype_set(out, row->family, row->dtypes);
        }
        all |= row->dtypes;
    }
    tl_json_end_object(out);
    return all;
}

static void write_port(tl_buffer *out, const tl_port *port, tl_dtype_set usual_dtypes) {
    tl_json_object(out, NULL);
    tl_json_text(out, "name", port->name);
    tl_json_text(out, "meaning", port->meaning);
    tl_json_bool(out, "optional", port->optional);
    tl_json_bool(out, "constant", port->constant);
    tl_json_bool(out, "list", port->list);
    tl_json_bool(out, "reads_ori_shape", port->reads_ori_shape);
    tl_json_bool(out, "reads_view", port->reads_view);
    write_dtype_set(out, "dtypes", port->dtypes != 0 ? port->dtypes : usual_dtypes);
    tl_json_list(out, "formats");
    for (tl_format format = TL_ND; format < TL_OTHER_FORMAT; format++) {
        if (tl_port_formats(port) & TL_FORMAT(format)) {
            tl_json_text(out, NULL, tl_format_name(format));
        }
    }
    tl_json_end_list(out);
    tl_json_end_object(out);
}

static void write_ports(tl_buffer *out, const char *key, const tl_port *ports, int count,
                        tl_dtype_set usual_dtypes) {
    tl_json_list(out, key);
    for (int i = 0; i < count; i++) {
        write_port(out, &ports[i], usual_dtypes);
    }
    tl_json_end_list(out);
}

static void write_choices(tl_buffer *out, const tl_attr *attr) {
    tl_json_list(out, "values");
    for (const tl_choice *choice = attr->choices; choice->name != NULL; choice++) {
        tl_value value =
            attr->type == TL_STRING ? tl_string(choice->name) : tl_integer(choice->number);
        tl_write_value(out, NULL, &value);
    }
    tl_json_end_list(out);
    if (attr->type != TL_STRING) {
        tl_json_list(out, "labels");
        for (const tl_choice *choice = attr->choices; choice->name != NULL; choice++) {
            tl_json_text(out, NULL, choice->name);
        }
        tl_json_end_list(out);
    }
}

static void write_limits(tl_buffer *out, const tl_attr *attr) {
    if (attr->type != TL_BOOLEANS && attr->min != INT64_MIN) {
        tl_json_int(out, "min", attr->min);
    }
    if (attr->type != TL_BOOLEANS && attr->max != INT64_MAX) {
        tl_json_int(out, "max", attr->max);
    }
    if (attr->type == TL_INTEGERS || attr->type == TL_BOOLEANS) {
        tl_json_int(out, "min_items", attr->min_count);
        tl_json_int(out, "max_items", attr->max_count);
    }
}

static void write_attr(tl_buffer *out, const tl_attr *attr) {
    /* CANN's names, as in its list form of attrs. */
    static const char *const TYPES[] = {
        [TL_BOOLEAN] = "bool", [TL_INTEGER] = "int",       [TL_REAL] = "float",
        [TL_STRING] = "str",   [TL_INTEGERS] = "list_int", [TL_BOOLEANS] = "list_bool"};
    tl_json_object(out, NULL);
    tl_json_text(out, "name", attr->name);
    tl_json_text(out, "type", TYPES[attr->type]);
    tl_json_text(out, "meaning", attr->meaning);
    tl_json_bool(out, "required", attr->required);
    if (attr->default_value.kind == TL_UNSET) {
        tl_json_text(out, "default", NULL);
    } else {
        tl_write_value(out, "default", &attr->default_value);
    }
    if (attr->derived != NULL) {
        tl_json_text(out, "derived_default", attr->derived);
    }
    if (attr->choices != NULL) {
        write_choices(out, attr);
    } else if (attr->type != TL_BOOLEAN) {
        write_limits(out, attr);
    }
    tl_json_end_object(out);
}

static void write_rules(tl_buffer *out, const char *key, const tl_rule *const *rules) {
    tl_json_list(out, key);
    for (; rules != NULL && *rules != NULL; rules++) {
        tl_json_object(out, NULL);
        tl_json_text(out, "id", (*rules)->id);
        tl_json_text(out, "title", (*rules)->title);
        if ((*rules)->advice != NULL) {
            tl_json_text(out, "advice", (*rules)->advice);
        }
        tl_json_end_object(out);
    }
    tl_json_end_list(out);
}

void tl_write_op(tl_buffer *out, const tl_op *op) {
    tl_json_object(out, NULL);
    write_op_heading(out, op);
    tl_dtype_set dtypes = write_family_dtypes(out, op);
    write_ports(out, "inputs", op->inputs, op->input_count, dtypes);
    write_ports(out, "outputs", op->outputs, op->output_count, dtypes);
    tl_json_list(out, "attrs");
    for (int i = 0; i < op->attr_count; i++) {
        write_attr(out, &op->attrs[i]);
    }
    tl_json_end_list(out);
    tl_json_list(out, "strategies");
    for (const char *const *name = op->strategies; name != NULL && *name != NULL; name++) {
        tl_json_text(out, NULL, *name);
    }
    tl_json_end_list(out);
    write_rules(out, "refusals", op->refusals);
    write_rules(out, "findings", op->findings);
    if (op->audit_limit != NULL) {
        tl_json_text(out, "audit_limit", op->audit_limit);
    }
    if (op->work_meaning != NULL) {
        tl_json_text(out, "work_meaning", op->work_meaning);
    }
    tl_write_example(out, "example", op);
    tl_json_end_object(out);
}

static void write_chip_values(tl_buffer *out, const tl_target *target) {
    const tl_platform *platform = &target->platform;
    tl_json_text(out, "name", platform->name);
    tl_json_text(out, "family", platform->family);
    tl_json_int(out, "arch", platform->arch);
    for (const tl_platform_key *key = tl_platform_keys; key->name != NULL; key++) {
        tl_json_int(out, key->name, tl_platform_value(platform, key));
    }
    for (const tl_platform_key *key = tl_fixed_platform_keys; key->name != NULL; key++) {
        tl_json_int(out, key->name, tl_platform_value(platform, key));
    }
    tl_json_list(out, "ops");
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        tl_compile_info info;
        if (tl_derive_info(target, tl_op_at(i), &info)) {
            tl_json_text(out, NULL, tl_op_at(i)->name);
        }
    }
    tl_json_end_list(out);
}

void tl_write_chips(tl_buffer *out, const tl_catalog *catalog) {
    tl_json_object(out, NULL);
    tl_json_list(out, "platforms");
    for (int i = 0; tl_chip_at(catalog, i) != NULL; i++) {
        tl_json_object(out, NULL);
        write_chip_values(out, tl_chip_at(catalog, i));
        tl_json_end_object(out);
    }
    tl_json_end_list(out);
    tl_json_end_object(out);
}

void tl_write_chip(tl_buffer *out, const tl_target *target) {
    tl_json_object(out, NULL);
    write_chip_values(out, target);
    tl_json_object(out, "compile_info");
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        const tl_op *op = tl_op_at(i);
        tl_compile_info info;
        if (tl_derive_info(target, op, &info) && op->info_layout != NULL) {
            tl_write_fields(out, op->name, op->info_layout, info.values);
        }
    }
    tl_json_end_object(out);
    tl_json_end_object(out);
}
