package drover.launcher;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Reaches the JDK's private fields, in a way that gives the program no access of its own. */
final class Internals {
  private Internals() {}

  /** Opens two packages to the launcher alone. Modules are newer than the source level. */
  static void open(Instrumentation instrumentation) throws ReflectiveOperationException {
    Object base = Class.class.getMethod("getModule").invoke(Object.class);
    Object own = Class.class.getMethod("getModule").invoke(Internals.class);
    Map<String, Set<Object>> opens = new HashMap<>();
    opens.put("java.util.zip", Collections.singleton(own));
    opens.put("jdk.internal.loader", Collections.singleton(own));
    Set<Object> noSet = Collections.emptySet();
    Map<Object, Object> noMap = Collections.emptyMap();
    Instrumentation.class
        .getMethod("redefineModule", base.getClass(), Set.class, Map.class, Map.class, Set.class,
            Map.class)
        .invoke(instrumentation, base, noSet, noMap, opens, noSet, noMap);
  }

  static Field field(String className, String name) throws ReflectiveOperationException {
    Field field = Class.forName(className, false, null).getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
