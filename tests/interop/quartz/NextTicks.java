import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.text.ParseException;
import java.util.Date;
import java.util.StringJoiner;
import java.util.TimeZone;
import org.quartz.CronExpression;

/** Reads lines of cron, zone, epoch second and count, with tabs between. Prints Quartz's ticks. */
public final class NextTicks {
  public static void main(String[] args) {
    new BufferedReader(new InputStreamReader(System.in))
        .lines()
        .forEach(line -> System.out.println(ticks(line.split("\t"))));
  }

  private static String ticks(String[] asked) {
    try {
      var cron = new CronExpression(asked[0]);
      cron.setTimeZone(TimeZone.getTimeZone(asked[1]));
      var ticks = new StringJoiner(",", "[", "]");
      var tick = new Date(Long.parseLong(asked[2]) * 1000);
      for (int left = Integer.parseInt(asked[3]); left > 0; left--) {
        if ((tick = cron.getNextValidTimeAfter(tick)) == null) {
          break;
        }
        ticks.add(Long.toString(tick.getTime() / 1000));
      }
      return ticks.toString();
    } catch (ParseException | RuntimeException refusal) {
      return "null";
    }
  }
}
